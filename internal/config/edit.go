package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// editing keeps two edits from losing each other's work.
var editing sync.Mutex

// Allow adds hosts, which are ASCII, to network.allow in the file at path, and
// returns those that were new. It only inserts text, so comments and layout
// stay. The file is created if need be, and is saved as UTF-8.
func Allow(path string, hosts []string) (added []string, err error) {
	editing.Lock()
	defer editing.Unlock()
	before, err := Load(path)
	if err != nil {
		return nil, err
	}
	var quoted []string
	for _, host := range hosts {
		if !slices.Contains(before.Network.Allow, host) && !slices.Contains(added, host) {
			added, quoted = append(added, host), append(quoted, strconv.Quote(host))
		}
	}
	if len(added) == 0 {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data)) // Load has decoded it once
	text = withAllowed(text, quoted)
	if after, err := parse([]byte(text)); err != nil || !slices.Equal(after.Network.Allow, slices.Concat(before.Network.Allow, added)) {
		return nil, fmt.Errorf("cannot add to %s as it is laid out\nhint: add the hosts to network.allow in an editor", path)
	}
	return added, replace(path, text)
}

// places are offsets in a file, each zero if the file has no such thing.
type places struct {
	list     int // after the bracket that opens network.allow
	lastItem int // after that list's last item
	header   int // after the name in [network]
	inline   int // after the brace in network = {
	dotted   bool
}

func findPlaces(text string) (p places) {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	table := ""
	for parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			p.visit(text, table, node)
		} else if name, end := keyOf(node); name == "network." {
			table, p.header = name, end
		} else {
			table = name
		}
	}
	return p
}

func (p *places) visit(text, table string, pair *unstable.Node) {
	name, end := keyOf(pair)
	children := pair.Value().Children()
	p.dotted = p.dotted || strings.HasPrefix(name, "network.")
	switch table + name {
	case "network.allow.":
		p.list = end + strings.IndexByte(text[end:], '[') + 1
		for children.Next() {
			p.lastItem = endOf(children.Node())
		}
	case "network.":
		p.inline = end + strings.IndexByte(text[end:], '{') + 1
		for children.Next() {
			p.visit(text, "network.", children.Node())
		}
	}
}

// keyOf returns a node's key, with a dot after each part, and where it ends.
func keyOf(node *unstable.Node) (name string, end int) {
	for parts := node.Key(); parts.Next(); {
		name, end = name+strings.ToLower(string(parts.Node().Data))+".", endOf(parts.Node())
	}
	return name, end
}

func endOf(node *unstable.Node) int { return int(node.Raw.Offset + node.Raw.Length) }

// withAllowed returns text with the items added to network.allow.
func withAllowed(text string, items []string) string {
	p, newline := findPlaces(text), "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	insert := func(at int, addition string) string { return text[:at] + addition + text[at:] }
	lineEnd := func(at int) int { return at + strings.IndexAny(text[at:]+"\n", "\r\n") }
	inRow := strings.Join(items, ", ")
	inColumn := func(indent string) string { return newline + indent + strings.Join(items, ","+newline+indent) + "," }
	setting := "allow = [" + inColumn("  ") + newline + "]"

	switch {
	case p.lastItem > 0:
		end := lineEnd(p.lastItem)
		rest, _, _ := strings.Cut(text[p.lastItem:end], "#")
		if strings.Contains(rest, "]") {
			return insert(p.lastItem, ", "+inRow)
		}
		// The list goes on below. A comment on this line stays with its item.
		line := text[strings.LastIndexByte(text[:p.lastItem], '\n')+1:]
		text = insert(end, inColumn(cmp.Or(line[:len(line)-len(strings.TrimLeft(line, " \t"))], "  ")))
		if !strings.Contains(rest, ",") {
			return insert(p.lastItem, ",")
		}
		return text
	case p.list > 0:
		return insert(p.list, inRow)
	case p.header > 0:
		return insert(lineEnd(p.header), newline+setting)
	case p.inline > 0:
		return insert(p.inline, " allow = ["+inRow+"],")
	case p.dotted:
		return insert(0, "network."+setting+newline)
	case text != "":
		text = strings.TrimSuffix(text, newline) + newline + newline
	}
	return text + "[network]" + newline + setting + newline
}

// replace saves the file whole or not at all, through a symbolic link if it is one.
func replace(path, text string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".config-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
