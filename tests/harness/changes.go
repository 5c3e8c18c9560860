package harness

// TableChange is a scenario of tests/dispatch/testdata/changes.c, with the driver that it expects.
type TableChange struct {
	Args   []string
	Driver Driver
}

// TableChanges returns them all. They run on Linux and Windows.
func TableChanges() []TableChange {
	old := Driver{Name: "a", Version: "1.2", SecondTable: true, Slots: map[string]Slot{"clCreateCommandQueueWithProperties": Null}}
	return []TableChange{
		{[]string{"at_random", "1"}, old},
		{[]string{"at_random", "2"}, old},
		{[]string{"in_place_of_a_translation"}, old},
		{[]string{"by_the_loaders_own_function"}, old},
		{[]string{"the_platform_moves_to_another_table"}, old},
		{[]string{"the_platform_is_freed_before_its_objects"}, old},
		{[]string{"a_translation_uses_each_objects_own_table"}, old},
		{[]string{"a_list_outlives_the_function_that_took_it"}, Driver{Name: "a", Version: "3.0"}},
		{[]string{"a_known_fault"}, Driver{Name: "Portable Computing Language", File: "pocl", Version: "3.0 PoCL 3.1"}},
	}
}
