package cause

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	maxMessageBytes = 1000
	// maxExternalBytes leaves room for the advice that follows an external error.
	maxExternalBytes = 620
	namesShown       = 3
)

// Message is Redactor.Message for a caller that is not acting for an Operator.
func (c *Cause) Message(secrets Secrets) string { return Redactor{Chart: secrets}.Message(c) }

// render formats the message, passing external text through mask.
func (c *Cause) render(mask func(string) string) string {
	args := slices.Clone(c.args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case *Cause:
			args[i] = strings.TrimSuffix(arg.render(mask), ".")
		case error:
			args[i] = shorten(strings.TrimSuffix(mask(arg.Error()), "."), maxExternalBytes)
		}
	}
	return fmt.Sprintf(c.format, args...)
}

// List joins the first few items and counts the rest, as in "a, b, c and 2 more".
func List[T any](items []T) string {
	var names []string
	for _, item := range items[:min(len(items), namesShown)] {
		names = append(names, fmt.Sprint(item))
	}
	text := strings.Join(names, ", ")
	if more := len(items) - len(names); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// Mentions reports whether a message has the name, and not merely a longer one that contains it.
func Mentions(message, name string) bool {
	return strings.Contains(message, name) && regexp.MustCompile(`(^| )`+regexp.QuoteMeta(name)+`[.,;:]?( |$)`).MatchString(message)
}

// oneLine replaces unprintable characters with single spaces, so that a chart cannot send escape sequences to a terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// shorten cuts out the middle, because an error says where it happened at its start, and why at its end.
func shorten(text string, limit int) string {
	const gap = " … "
	if len(text) <= limit {
		return text
	}
	half := (limit - len(gap)) / 2
	return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
}
