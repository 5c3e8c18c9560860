package settings

import (
	"errors"
	"strconv"
	"strings"

	"clmux/internal/textfile"
)

// Rank is the rank: term of the devices setting. It keeps one of the devices
// that the other terms admit: the one at Number modulo their count.
type Rank struct {
	// Source is "auto" or the name of a variable, and "" without such a term.
	Source string
	// Variable is the one that gave Number, and "" if none did.
	Variable string
	Number   int
}

const autoRank = "auto"

// launcherVariables hold a process's node-local rank under torchrun, Open MPI, MVAPICH 3, MVAPICH2, MPICH and Slurm.
// A launcher inherits the variables of the launcher that started it, so the usually innermost ones come first.
const launcherVariables = "LOCAL_RANK OMPI_COMM_WORLD_LOCAL_RANK MVP_COMM_WORLD_LOCAL_RANK MV2_COMM_WORLD_LOCAL_RANK MPI_LOCALRANKID SLURM_LOCALID"

func (r *Rank) setSource(source string) error {
	switch {
	case r.Source != "":
		return errors.New("there can be only one rank: term")
	case strings.ToLower(source) == autoRank:
		r.Source = autoRank
	case isVariableName(source):
		r.Source = source
	default:
		return errors.New("rank: takes auto or the name of a variable")
	}
	return nil
}

func isVariableName(name string) bool {
	const digits, letters = "0123456789", "_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	return strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+digits) == ""
}

// readRank takes the first of the term's variables that holds a rank.
func (s *Settings) readRank(env Environment) {
	variables := s.Rank.Source
	if variables == autoRank {
		variables = launcherVariables
	}
	for variable := range strings.FieldsSeq(variables) {
		value := textfile.Trim(env.getenv(variable))
		if value == "" {
			continue
		}
		if number, err := strconv.Atoi(value); err == nil && number >= 0 {
			s.Rank.Variable, s.Rank.Number = variable, number
			return
		}
		s.Problems = append(s.Problems, Problem{variable, quote(value) + " is not a rank, which is a number from 0"})
	}
}
