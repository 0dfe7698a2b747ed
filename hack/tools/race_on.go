//go:build race

package tools

// Race says whether this program has the race detector, and so those that it builds.
const Race = true
