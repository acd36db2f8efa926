package schema_test

import (
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

const tree = "types: {node: {max_depth: 3, fields: [v: u8, n: u8, kids: {type: node, repeat: n}, own: {value: v}]}}\n|\n"

// layouts gives fields, a datagram from the client, and its leaves or its error.
var layouts = []struct{ fields, data, want string }{
	{"a: u3, b: u7, c: i6", "ad fe", "a=5 b=85 c=-1"},
	{"bit_order: msb_first\n|\na: u3, b: u7, c: i6", "b5 7e", "a=5 b=85 c=-2"},
	{"byte_order: big\n|\na: u4, b: u16, c: u4", "12 34 56", "a=1 b=9029 c=6"},
	{"bit_order: msb_first\nbyte_order: little\n|\na: u4, b: u16, c: u16be, d: u4", "12 34 50 01 26", "a=1 b=17699 c=18 d=6"},
	{"a: {fields: [x: u4, y: u4], bit_order: msb_first}, b: u4, c: u4", "12 12", "x=1 y=2 b=2 c=1"},
	{"a: bool, b: u64, c: u7", "ff ff ff ff ff ff ff ff 01", "a=1 b=18446744073709551615 c=0"},
	{"byte_order: big\n|\na: bool, b: i64, c: u7", "ff ff ff ff ff ff ff ff 00", "a=1 b=-2 c=0"},
	{"a: f16, b: f32be, c: f64, d: f16", "00 c1 3f c0 00 00 00 00 00 00 00 00 d0 3f 00 02", "a=-2.5 b=1.5 c=0.25 d=3.0517578125e-05"},
	{"a: u4, b: varint, c: u4", "c1 2a 30", "a=1 b=300 c=3"},
	{"a: zigzag, b: zigzag, c: varintbe, d: {type: varint, sign: twos_complement}", "03 04 82 2c 7f", "a=-2 b=2 c=300 d=-1"},
	{"a: {type: varint, group_bits: 4, more_bit: lowest}", "4b", "a=21"},
	{"a: varint", "ff ff ff ff ff ff ff ff ff 7f", "a at bit 0: the varint has more than 64 bits"},
	{"a: u8, b: varint", "00 80", "b at bit 8: the varint runs past the end"},
	{"a: {type: u4, sign: zigzag}, b: {type: u4, sign: magnitude}", "b5", "a=-3 b=-3"},
	{"a: {type: int, width: {type: u4, value: raw + 1}}", "e3", "a width=4 a=-2"},
	{"a: {type: u8, range: [-1, 1], unit: m}, b: {type: u8, scale: 1/4, offset: 1}", "ff 02", "a=255 (1 m) b=2 (1.5)"},
	{"a: {type: u8, enum: {7: seven}}, b: {type: u8, bits: [p, ~, q]}, c: {type: u8, if: b.q and a == seven}", "07 05 09", "a=7 (seven) b=5 (p+q) c=9"},
	{"a: {type: u16, const: 0xBEEF}", "ef 00", "a at bit 0: is 0xEF, and must be 0xBEEF"},
	{"a: {type: string, const: GO}, b: {type: bytes, const: [1, 0xff]}", "47 4f 01 ff", `a="GO" b=01ff`},
	{"a: {type: string, terminator: 0}, b: {type: string, length: 3, terminator: 0}, c: u8", "68 69 00 78 00 79 05", `a="hi" b="x" c=5`},
	{"a: u4, b: {type: string, terminator: 0}, c: u4", "81 06 20", `a=1 b="h" c=2`},
	{"a: {type: string, terminator: 0}", "68 69", "a at bit 0: has no terminator"},
	{"a: {type: string, length: u8, encoding: utf16}", "03 e9 00 3d d8 00 de", `a length=3 a="é😀"`},
	{"a: {type: string, length: u2, char_bits: 7}", "a2 d3", `a length=2 a="hi"`},
	{"a: {type: string, length: u3, align: 8}, b: {type: bytes, length: to_end}", "01 41 02 03", `a length=1 padding=5 bits a="A" b=0203`},
	{"a: {type: bytes, length: u64}", "ff ff ff ff ff ff ff 7f", "a at bit 64: has a length of 9223372036854775807, and there is room for 0"},
	{"a: u1, align: 8, skip: 4, b: u4", "01 30 00", "a=1 padding=7 bits skipped=4 bits b=3 undescribed=1 B"},
	{"complete: true\n|\na: u4", "01 02", "message at bit 4: 12 bits are left over"},
	{"complete: TRUE\n|\na: {type: u8, if: True}", "01 02", "message at bit 8: 8 bits are left over"},
	{"body: {length: remaining - 2, fields: [a: {type: u8, repeat: to_end}]}, crc: u16", "01 02 03 00", "a[0]=1 a[1]=2 crc=3"},
	{"m: {length: {type: u8, value: raw - 1}, fields: [a: u8]}, pad: {type: bytes, length: to_end}", "03 07 09 00 00", "m length=2 a=7 undescribed=1 B pad=0000"},
	{"a: {type: u7, until: {type: bool, value: not raw}}", "81 02", "a[0]=1 a last=0 a[1]=2 a last=1"},
	{"a: u1, b: {type: varint, align: 8}, c: u24be, d: {type: string, length: 1, encoding: latin1}", "01 05 01 00 00 e9", `a=1 padding=7 bits b=5 c=65536 d="é"`},
	{"a: u8, check: a < 4", "04", `check at bit 8: "a < 4" does not hold`},
	{"a: u8, b: {value: '(a - 1) * 2 + 7 // 2 % 2'}, c: {value: a / 2}, d: {value: 'a & 2 == 0 ? max(a, 9) : 0'}, e: {value: bit_count(a) // 0}", "05", "a=5 b=9 c=2.5 d=9 e=0"},
	{"a: u8, b: {value: a == 1 or a >= 5 and not a > 5}, c: {value: -a // 2}, d: {value: round(a * 0.5)}, e: {value: 'a <= 4 ? 1 : min(a, 0.5)'}, f: {value: a ^ 1 | 0b1000}", "05", "a=5 b=1 c=-2 d=3 e=0.5 f=12"},
	{"{if: bool, then: [n: u7], else: [n: u15]}, b: {type: bytes, length: n}", "02 00 aa", "flag=0 n=1 b=aa"},
	{"{mask: u3, fields: [a: u5, b: {type: u8, default: 9}, c: u8]}", "0d 07", "mask=5 a=1 b=9, by default c=7"},
	{"m: u8, {mask: m, first_bit: highest, fields: [a: u8, b: u8]}", "40 07", "m=64 b=7"},
	{"p: {if: bool, fields: [a: {type: u8, default: 3}]}, b: {value: p.a + 1}", "00", "p present=0 a=3, by default b=4 padding=7 bits"},
	{"a: {type: u4, repeat: {type: u4, value: raw + 1}}, b: u4", "21 43", "a count=2 a[0]=2 a[1]=3 b=4"},
	{"a: {type: u3, while: bool}", "53 00", "a more=1 a[0]=1 a more=1 a[1]=2 a more=0 padding=7 bits"},
	{"a: {until: not more, fields: [v: u7, more: bool]}", "81 02", "v=1 more=1 v=2 more=0"},
	{"a: {type: u8, until: a == 0}, b: u8", "05 00 07", "a[0]=5 a[1]=0 b=7"},
	{"a: {type: u6, repeat: to_end}", "81 00", "a[0]=1 a[1]=2 padding=4 bits"},
	{"a: {type: u8, while: remaining > 1}, crc: u8", "01 02 03", "a[0]=1 a[1]=2 crc=3"},
	{"a: {type: i8, repeat: 3, value: previous + raw, starts_at: 100}", "01 02 ff", "a[0]=101 a[1]=103 a[2]=102"},
	{"a: {repeat: 3, fields: [v: {type: u7, if: bool, default: previous}]}", "0b 1e 00", "v present=1 v=5 v present=0 v=5, by default v present=1 v=7 padding=7 bits"},
	{"types: {pair: {type: u4, repeat: 2}}\n|\na: {type: pair, repeat: 2}", "21 43", "item[0]=1 item[1]=2 item[0]=3 item[1]=4"},
	{"a: {repeat: to_end, fields: [b: {value: 1}]}", "01", "a at bit 0: an item takes no bits, so the list would never end"},
	{"a: {repeat: u32, fields: []}", "ff ff ff ff", "a at bit 0: cannot have 4294967295 items"},
	{"a: {repeat: 60000, fields: [b: {repeat: 60000, fields: []}]}", "00", "a at bit 0: the message has too many items"},
	{"a: {repeat: u16, fields: [b: {repeat: 300, fields: []}]}", "2c 01", "a at bit 0: the message has too many items"},
	{"n: u16, a: {repeat: n, fields: [b: {repeat: n, fields: []}]}", "2c 01", "a.b at bit 16: the message has too many items"},
	{"a: {repeat: 60000, fields: [b: {type: u8, if: index == 50000}]}", "07", "b=7"},
	{"a: {repeat: 300, fields: [b: {repeat: 300, if: index == 0, fields: []}]}, c: u8", "07", "c=7"},
	{"complete: true\n|\nm: {repeat: to_end, fields: [t: u8, b: {length: u8, fields: [{switch: t, cases: {1 one: [a: u8], else: rest}}]}]}",
		"09 02 aa bb 01 01 07", "t=9 b length=2 undescribed=2 B t=1 b length=1 a=7"},
	{"b: {length: u8, fields: [a: u16]}", "01 07 07", "b.a at bit 8: needs 16 bits, and 8 are left"},
	{"b: {length_bits: u4, fields: [a: {type: u2, repeat: to_end}]}, c: u8", "14 07", "b length=4 a[0]=1 a[1]=0 c=7"},
	{"{switch: u8, cases: {'1, 4..6': [a: u8], 2: u16}}", "05 07", "kind=5 a=7"},
	{"t: {type: u8, enum: [p, q, r]}, {switch: t, cases: {p: [], 'q, r': [a: u8]}}", "02 07", "t=2 (r) a=7"},
	{"t: u8, {switch: t, cases: {1: []}}", "05", "t at bit 8: there is no case for 5"},
	{"{switch: u8, cases: {1 down: {from: server}, 1 up: {from: client, fields: [a: u8]}}}", "01 07", "kind=1 a=7"},
	{"{switch: u8, cases: {1 down: {from: server}}}", "01", "down at bit 8: only the server sends this"},
	{"{switch: sender, cases: {server: [a: u16], client: [b: u8]}}", "07", "b=7"},
	{"t: u8, {switch: t, cases: {1 hello: []}}, a: {type: u8, if: t == hello}", "01 07", "t=1 a=7"},

	{"s: {type: string, length: u8}, {switch: s, cases: {go: [a: u8], 7: [b: u8]}}", "02 67 6f 05", `s length=2 s="go" a=5`},
	{"h: [s: {type: string, length: 1}], {switch: h.s, cases: {go: [a: u8], 7: [b: u8]}}", "37 05", `s="7" b=5`},
	{"{switch: {type: string, terminator: 0}, cases: {go: [a: u8], else: [b: u8]}}", "67 00 05", `kind="g" b=5`},
	{"{switch: {type: string, length: 1}, cases: {go: []}}", "1b", `kind at bit 0: there is no case for "\x1b"`},

	{tree + "root: node", "01 02 03 01 04 00 05 00", "v=1 n=2 v=3 n=1 v=4 n=0 own=4 own=3 v=5 n=0 own=5 own=1"},
	{tree + "root: node", "01 01 02 01 03 01 04 00", "root.kids at bit 48: is nested more than 3 deep"},
	{"types: {list: [items: {type: value, repeat: u8}], value: {max_depth: 4, fields: [{switch: u8, cases: {0: [n: u8], 1: list}}]}}\n|\nall: list",
		"01 01 01 00 07", "items count=1 kind=1 items count=1 kind=0 n=7"},
	{"types: {t: {max_depth: 64, fields: [a: {type: t, if: remaining < 9}, b: t]}}\n|\nr: t", "00", "r.a at bit 0: is nested more than 64 deep"},
}

func TestLayouts(t *testing.T) {
	for _, test := range layouts {
		t.Run(test.fields, func(t *testing.T) {
			data := unhex(t, test.data)
			tree := decode.NewTree(data)
			var leaves []string
			if err := parse(t, described(test.fields)).NewDecoder().Decode(decode.ClientToServer, data, &decode.Packet{}, tree); err != nil {
				leaves = []string{err.Error()}
			} else {
				checkTiling(t, tree)
				for _, node := range tree.Nodes {
					if !node.Group {
						leaves = append(leaves, node.Name+"="+node.Value)
					}
				}
			}
			if got := strings.Join(leaves, " "); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
			if want := strings.HasPrefix(test.fields, "bit_order: msb") || strings.HasPrefix(test.fields, "byte_order: big"); tree.Buffers[0].MSBFirst != want {
				t.Errorf("MSBFirst is not %v", want)
			}
		})
	}
}

func TestRepeatsThatMustPassTheLimitCostLittle(t *testing.T) {
	for _, count := range []string{"60000", "1000", "40"} {
		text := strings.ReplaceAll("a: {repeat: N, fields: [b: {repeat: N, fields: [c: {repeat: N, value: 1}]}]}", "N", count)
		data := make([]byte, 100)
		tree := decode.NewTree(data)
		err := parse(t, described(text)).NewDecoder().Decode(decode.ClientToServer, data, &decode.Packet{}, tree)
		if err == nil || len(tree.Nodes) > 6000 {
			t.Errorf("%s: %d fields were read, and the error is %v", count, len(tree.Nodes), err)
		}
	}
}
