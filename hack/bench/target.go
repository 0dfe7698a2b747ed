package main

import (
	"fmt"
	"io"
)

// target is a figure that must not exceed a limit.
type target struct {
	name            string
	measured, limit float64
}

func reportTargets(out io.Writer, targets []target) error {
	missed := 0
	for _, target := range targets {
		verdict := "met"
		if target.measured > target.limit {
			verdict = "MISSED"
			missed++
		}
		fmt.Fprintf(out, "%-6s  %s: %.4g, at most %g\n", verdict, target.name, target.measured, target.limit)
	}
	if missed > 0 {
		return fmt.Errorf("missed %d of %d targets", missed, len(targets))
	}
	return nil
}
