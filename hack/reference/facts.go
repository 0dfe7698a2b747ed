package main

import (
	"fmt"
	"strings"
)

// facts gives a field's type, default and bounds on one line.
func facts(field *schema, required bool) string {
	parts := []string{"Type: " + typeOf(field)}
	if required {
		parts = append(parts, "**Required**")
	}
	// The default {} only makes the API server fill in the defaults of the object's fields.
	if field.Default != nil && string(field.Default.Raw) != "{}" {
		parts = append(parts, "Default: "+code(field.Default.Raw))
	}
	parts = append(parts, bounds(field)...)
	if field.Items != nil {
		for _, bound := range bounds(field.Items.Schema) {
			parts = append(parts, "For each entry, "+strings.ToLower(bound[:1])+bound[1:])
		}
	}
	return strings.Join(parts, ". ") + "."
}

func typeOf(field *schema) string {
	switch {
	case field.Items != nil:
		return "list of " + typeOf(field.Items.Schema) + "s"
	case field.AdditionalProperties != nil:
		return "map of " + typeOf(field.AdditionalProperties.Schema) + "s"
	case field.XIntOrString:
		return "integer or string"
	case field.Format == "date-time":
		return "time"
	default:
		return field.Type
	}
}

func bounds(field *schema) (parts []string) {
	if len(field.Enum) > 0 {
		var values []string
		for _, value := range field.Enum {
			values = append(values, code(value.Raw))
		}
		parts = append(parts, "One of "+strings.Join(values, ", "))
	}
	if field.Minimum != nil {
		parts = append(parts, fmt.Sprintf("Minimum: %g", *field.Minimum))
	}
	if field.Maximum != nil {
		parts = append(parts, fmt.Sprintf("Maximum: %g", *field.Maximum))
	}
	if field.MinLength != nil {
		parts = append(parts, fmt.Sprintf("Minimum length: %d", *field.MinLength))
	}
	if field.MaxLength != nil {
		parts = append(parts, fmt.Sprintf("Maximum length: %d", *field.MaxLength))
	}
	if field.MaxItems != nil {
		parts = append(parts, fmt.Sprintf("At most %d entries", *field.MaxItems))
	}
	if field.Pattern != "" {
		parts = append(parts, "Pattern: `"+field.Pattern+"`")
	}
	return parts
}

// code shows a JSON value as one writes it in YAML.
func code(value []byte) string { return "`" + strings.Trim(string(value), `"`) + "`" }
