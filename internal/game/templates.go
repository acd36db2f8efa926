package game

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/text/yamltext"
)

const templatesVersion = "1"

var (
	physicsNames = []string{sim.PhysicsWalk: "walk", sim.PhysicsInert: "inert"}
	flagNames    = []string{"shootable", "armed"}
)

// LoadTemplates reads entity templates from a YAML or JSON file.
func LoadTemplates(path string) (sim.Templates, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, yamltext.MaxSize+1))
	if err != nil {
		return nil, err
	}
	templates, err := parseTemplates(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return templates, nil
}

func parseTemplates(data []byte) (sim.Templates, error) {
	root, err := yamltext.Parse(data, "templates file")
	if err != nil {
		return nil, err
	}
	top, err := membersOf(root, "the file")
	if err != nil {
		return nil, err
	}
	if version := top.take("version"); version == nil {
		return nil, yamltext.ErrorAt(root, "the file has no version; add \"version: %s\"", templatesVersion)
	} else if text := yamltext.Scalar(version); text != templatesVersion {
		return nil, yamltext.ErrorAt(version, "this build reads version %s of the templates file, not %q", templatesVersion, text)
	}
	list, ok := top.take("templates").(*ast.SequenceNode)
	if err := top.finish("version, templates"); err != nil {
		return nil, err
	}
	if !ok || len(list.Values) < 1 || len(list.Values) > sim.MaxTemplates {
		return nil, yamltext.ErrorAt(root, "the file needs \"templates\", a list of 1 to %d", sim.MaxTemplates)
	}

	// Names come first, because a template may refer to a later one.
	entries, names := make([]*members, len(list.Values)), make([]string, len(list.Values))
	for i, node := range list.Values {
		entries[i], err = membersOf(node, "a template")
		if err != nil {
			return nil, err
		}
		names[i] = yamltext.Scalar(entries[i].take("name"))
		if names[i] == "" || len(names[i]) > sim.MaxNameBytes || slices.Contains(names[:i], names[i]) {
			return nil, yamltext.ErrorAt(node, "a template needs a name of its own, of 1 to %d bytes", sim.MaxNameBytes)
		}
	}
	var templates sim.Templates
	for _, entry := range entries {
		template, err := parseTemplate(entry, templates, names)
		if err != nil {
			return nil, err
		}
		templates = append(templates, template)
	}
	return templates, templates.Validate()
}

func parseTemplate(entry *members, earlier sim.Templates, names []string) (sim.Template, error) {
	t, self := sim.StockTemplates()[0], int64(len(earlier))
	t.Dead = self
	if like := entry.take("like"); like != nil {
		index, err := indexOf(like, "like", names[:len(earlier)])
		if err != nil {
			return t, err
		}
		t = earlier[index]
	}
	t.Name = names[self]
	t.Crouched = self
	t.Standing = self
	if model := entry.take("model"); model != nil {
		t.Model = yamltext.Scalar(model)
		if t.Model == "" || len(t.Model) > sim.MaxNameBytes {
			return t, yamltext.ErrorAt(model, "model must be text of 1 to %d bytes", sim.MaxNameBytes)
		}
	}
	known := []string{"name", "like", "model"}
	for _, param := range t.Params() {
		known = append(known, param.Name)
		if node := entry.take(param.Name); node != nil {
			var err error
			*param.Value, err = parseParam(node, param, names)
			if err != nil {
				return t, err
			}
		}
	}
	return t, entry.finish(strings.Join(known, ", "))
}

func parseParam(node ast.Node, param sim.Param, templateNames []string) (int64, error) {
	switch param.Kind {
	case sim.ParamTemplate:
		return indexOf(node, param.Name, templateNames)
	case sim.ParamPhysics:
		return indexOf(node, param.Name, physicsNames)
	case sim.ParamFlags:
		return parseFlags(node)
	case sim.ParamLength:
		return parseNumber(node, param, sim.Metre)
	default:
		return parseNumber(node, param, 1)
	}
}

func parseFlags(node ast.Node) (flags int64, err error) {
	list, ok := node.(*ast.SequenceNode)
	if !ok {
		return 0, yamltext.ErrorAt(node, "flags must be a list, such as [%s]", strings.Join(flagNames, ", "))
	}
	for _, item := range list.Values {
		bit, err := indexOf(item, "a flag", flagNames)
		if err != nil {
			return 0, err
		}
		flags |= 1 << bit
	}
	return flags, nil
}

// parseNumber returns a number times unit, rounded. With a unit of 1 it must be whole.
func parseNumber(node ast.Node, param sim.Param, unit float64) (int64, error) {
	number, err := strconv.ParseFloat(yamltext.Scalar(node), 64)
	scaled := math.Round(number * unit)
	if err == nil && scaled >= float64(param.Min) && scaled <= float64(param.Max) && (unit != 1 || scaled == number) {
		return int64(scaled), nil
	}
	kind := "number"
	if unit == 1 {
		kind = "whole number"
	}
	return 0, yamltext.ErrorAt(node, "%s must be a %s from %.7g to %.7g, not %q", param.Name, kind, float64(param.Min)/unit, float64(param.Max)/unit, yamltext.Scalar(node))
}

func indexOf(node ast.Node, what string, choices []string) (int64, error) {
	index := slices.Index(choices, yamltext.Scalar(node))
	if index < 0 {
		return 0, yamltext.ErrorAt(node, "%s must be one of %q, not %q", what, choices, yamltext.Scalar(node))
	}
	return int64(index), nil
}
