package tool

import (
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestDescribeTools(t *testing.T) {
	for schema, want := range map[string]string{
		`null`: `{}`,
		`{"properties": {"a": {"type": ["number", "null"], "default": 1}, "z": {"enum": ["x", 2], "description": "one\nof two"}}, "required": ["z", {}]}`: `{z: "x"|2 (one of two), a?: number|null = 1}`,
		`{"properties": {"t": {"$ref": "#/$defs/t"}}, "$defs": {"t": {"properties": {"kids": {"type": "array", "items": {"$ref": "#/$defs/t"}}}}}}`:       `{t?: {kids?: […]}}`,
		`{"properties": {"u": {"anyOf": [{"const": true}, {"type": "string"}]}, "v": true}}`:                                                              `{u?: true|string, v?: any}`,
	} {
		tool := &mcp.Tool{Name: "t", Description: "Does\nit."}
		if err := json.Unmarshal([]byte(schema), &tool.InputSchema); err != nil {
			t.Fatal(err)
		}
		if got := describeTools([]*mcp.Tool{tool}); got != "t "+want+" Does it.\n" {
			t.Errorf("got %q, want the shape %s", got, want)
		}
	}
}
