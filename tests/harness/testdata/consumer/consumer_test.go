// Package consumer_test stands for any black-box test. Its library is never run.
package consumer_test

import (
	"testing"

	"clmux/tests/harness"
)

func TestScenario(t *testing.T) { harness.New(t) }
