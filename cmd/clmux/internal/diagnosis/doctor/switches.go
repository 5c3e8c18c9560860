package doctor

import (
	"slices"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/shared/ui"
)

// switches returns the changes to a vendor's own variables that may bring its devices back.
func (e *examination) switches(c cure) (changes []cure) {
	driver := c.known()
	if driver == nil || progressOf(c.outcome) < dies {
		return nil
	}
	var set []string
	var software []cure
	for _, variable := range driver.Variables {
		name := variable.Name
		if value, isSet := e.machine.Process.LookupEnv(name); isSet && !slices.Contains(c.request.Variables, name) {
			set, changes = append(set, name), append(changes, c.then(ui.WithVariable(name, value, "")+" hides its devices.", "unset that", name))
		}
		if value := e.machine.Hardware().SwitchingOn(variable); value != "" {
			changes = append(changes, c.then("It shows this machine's GPU only when "+name+" says so.", "switch that on", name+"="+value))
		}
		// A device that is the CPU is better than none.
		if variable.Software != "" && !e.othersWork(nil) && c.entry().Origin != "" {
			software = append(software, c.then(name+" can switch on a slow one, which runs on the CPU.", "switch that on", name+"="+variable.Software))
		}
	}
	if len(set) > 1 {
		changes = append(changes, c.then(ui.And(set)+" hide its devices.", "unset them", set...))
	}
	return append(changes, software...)
}

// checkVariables finds values that a driver's own variables do not take.
func (e *examination) checkVariables(driver *Entry) {
	row := driver.known()
	if row == nil || driver.Stages == nil {
		return
	}
	for _, variable := range row.Variables {
		if value := e.machine.Process.Getenv(variable.Name); !variable.Accepts(value) {
			d := driver.add(finding.Finding{
				Severity: finding.Warning, Code: finding.BadVariable,
				Message: ui.WithVariable(variable.Name, value, "") + " is not a value that it is known to take. It takes " + variable.Values + ".",
			})
			if len(driver.devices()) > 0 { // A release newer than the table may take more.
				d.Severity = finding.Note
			}
		}
	}
}

// explainIdleness says what a driver that loads and has no device is known to need.
func (e *examination) explainIdleness(driver *Entry, d *diagnosis, c cure) {
	row, hardware := c.known(), e.machine.Hardware()
	if row == nil {
		return
	}
	isPresent, isKnown := hardware.Has(row)
	switch _, absent := hardware.Nodes(row); {
	case hardware.IsWSL() && row.OnWSL != "":
		d.Message, d.Fix = d.Message+" "+row.OnWSL, "Run the program on Windows itself, or install PoCL for the CPU."
	case isKnown && !isPresent:
		if d.Message += " This machine has no GPU of that vendor."; d.Command == "" && d.Severity != finding.Note {
			d.Fix = "Install the driver of the GPU that it has, or PoCL for the CPU."
		}
	case len(absent) > 0 && row.NodeAdvice != "" && (isPresent || !e.othersWork(driver)):
		driver.add(finding.Finding{
			Severity: finding.Warning, Code: finding.MissingDeviceNode, Fix: row.NodeAdvice,
			Message: "It needs " + ui.And(absent) + ", and there is no such file.",
		})
		if d.Command == "" {
			d.Fix, d.removable = "", false
		}
	default:
		for _, variable := range row.Variables {
			if _, isSet := e.machine.Process.LookupEnv(variable.Name); !isSet && variable.ByKernelDriver != nil {
				d.Message += " Most builds show one only if " + variable.Name + " lists it. That takes " + variable.Values + "."
			}
		}
	}
}
