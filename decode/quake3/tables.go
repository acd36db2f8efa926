package quake3

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
)

var (
	//go:embed tables/huffman.csv
	huffmanCSV string
	//go:embed tables/entity_fields.csv
	entityCSV string
	//go:embed tables/playerstate_fields.csv
	playerCSV string
)

const (
	longestCode = 11
	arraySlots  = 16
)

// code is the Huffman code that some bits begin with. Length 0 means none.
type code struct{ symbol, length uint8 }

// wireField is how one value is coded.
type wireField struct {
	name          string
	bits          int
	signed, float bool
}

var (
	// huffman is indexed by the next longestCode bits of the stream.
	huffman = buildHuffman()

	entityFields = parseFields(entityCSV)
	entityLayout = layoutOf(entityFields, "pos.trBase")

	playerScalars = parseFields(playerCSV)
	playerArrays  = []wireField{
		{name: "stats", bits: 16, signed: true},
		{name: "persistant", bits: 16, signed: true},
		{name: "ammo", bits: 16, signed: true},
		{name: "powerups", bits: 32, signed: true},
	}
	playerFields = withSlots(playerScalars, playerArrays)
	playerLayout = layoutOf(playerFields, "origin")
)

// rows splits one of the embedded tables, without its heading.
func rows(table string) [][]string {
	var cells [][]string
	for _, line := range strings.Fields(table)[1:] {
		cells = append(cells, strings.Split(line, ","))
	}
	return cells
}

func buildHuffman() (table [1 << longestCode]code) {
	for symbol, row := range rows(huffmanCSV) {
		pattern, first := row[1], 0
		for i, bit := range pattern {
			first |= int(bit-'0') << i
		}
		for i := first; i < len(table); i += 1 << len(pattern) {
			table[i] = code{uint8(symbol), uint8(len(pattern))}
		}
	}
	return table
}

func parseFields(table string) []wireField {
	var fields []wireField
	for _, row := range rows(table) {
		bits, _ := strconv.Atoi(row[3]) // empty for a float
		fields = append(fields, wireField{name: row[1], bits: bits, signed: row[2] == "signed", float: row[2] == "float"})
	}
	return fields
}

func withSlots(scalars, arrays []wireField) []wireField {
	fields := append([]wireField(nil), scalars...)
	for _, array := range arrays {
		for i := range arraySlots {
			slot := array
			slot.name = fmt.Sprintf("%s[%d]", array.name, i)
			fields = append(fields, slot)
		}
	}
	return fields
}

// layoutOf describes fields, among which the named vector is the position.
func layoutOf(fields []wireField, position string) *decode.Layout {
	roles := map[string]decode.Role{
		position + "[0]": decode.RoleX,
		position + "[1]": decode.RoleY,
		position + "[2]": decode.RoleZ,
	}
	layout := &decode.Layout{}
	for _, field := range fields {
		kind := decode.KindInt
		if field.float {
			kind = decode.KindFloat
		}
		layout.Fields = append(layout.Fields, decode.Field{Name: field.name, Kind: kind, Role: roles[field.name]})
	}
	return layout
}
