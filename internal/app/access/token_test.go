package access

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	bare := func(secrets ...string) (tokens []Token) {
		for _, secret := range secrets {
			tokens = append(tokens, Token{Name: Unnamed, Secret: secret})
		}
		return tokens
	}
	shop := []Token{{Name: "shop", Secret: "c2Vj+/==", Snowflake: true, Prefixes: []string{"order", "订单:"}, Rate: 50, Burst: 50}}
	for text, want := range map[string][]Token{
		"a whole phrase, with = and #\n": bare("a whole phrase, with = and #"),
		"#x9$":                           bare("#x9$"),
		"token=abc":                      bare("token=abc"),
		"token":                          bare("token"),
		"old-token\nnew-token":           bare("old-token", "new-token"),
		"# Tokens\r\n\r\n one \r\n#\r\n#name=gone token=three\r\ntwo\r": bare("one", "two"),

		"name=shop token=c2Vj+/== snowflake keys=order,订单: rate=50":                         shop,
		"\tRATE = 50/s  Keys = order* , 订单:  Snowflake Token = c2Vj+/== Name = shop # ours": shop,
		`name=shop token="c2Vj+/==" keys="order, 订单:" snowflake rate=50 burst=50`:           shop,

		`name=snowflake token="two \"words\"" keys=*`: {{Name: "snowflake", Secret: `two "words"`, Prefixes: []string{""}}},
	} {
		if got, err := Parse(text, Issuing); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
	if got, err := Parse("name=ops token=a\nname=viewer token=b read-only", Admin); err != nil || got[0].ReadOnly || !got[1].ReadOnly {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestParseRefuses(t *testing.T) {
	var many strings.Builder
	for i := range maxTokens + 1 {
		fmt.Fprintf(&many, "hunter2-%d\n", i)
	}
	for text, want := range map[string]string{
		"": "empty", "# only a comment": "empty", "#name=a token=hunter2": "empty",

		"Production tokens\nhunter2": "line 1: this could be", "Tokens\nhunter2": "title", "team:\nhunter2": "title", "[prod]\nhunter2": "title",
		"name,token\nhunter2": "title", "FIRN_TOKEN\nhunter2": "title", "-----\nhunter2": "title", "a\n#hunter2": "line 2", "a\nhunter2 # old": "line 2",

		"a\nhunter2é":                                 "ASCII",
		"a\ntoken=hunter2":                            "needs both",
		"name=a token=":                               "token needs a value",
		"name=a token= snowflake":                     "token needs a value",
		"name=a token= keys=order":                    "token needs a value",
		"name=a token= # to do":                       "token needs a value",
		"name=a token=x hunter2":                      "setting 3 is none of",
		"name=a token=hunter2 key=order":              "setting 3 is none of",
		"name=a token=hunter2 read-only":              "setting 3 is none of",
		`name=a token="hunter2`:                       "quotes",
		"name=a token=hunter2 snowflake=no":           "takes no value",
		"name=a token=hunter2 keys":                   "keys needs a value",
		"name=a token=hunter2 keys=a,":                "list of prefixes",
		"name=a token=hunter2 keys=a, rate=5":         "list of prefixes",
		"name=a token=hunter2 keys=a keys=b":          "twice",
		"name=a token=hunter2 rate=0":                 "from 1 to",
		"name=a token=hunter2 burst=5":                "needs a rate",
		"name=a/b token=hunter2":                      "a name is",
		"name=hunter2 token=hunter2":                  "also a token",
		"hunter2\nname=a token=hunter2":               "line 2: line 1 has the same token",
		"name=a token=x rate=1\nname=a token=hunter2": "same rate",
		many.String():                                 "1000 tokens",
	} {
		if _, err := Parse(text, Issuing); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q gave %v, want %q", text, err, want)
		}
	}
	if _, err := Parse("name=a token=x keys=order", Admin); err == nil {
		t.Error("an admin token took a limit that it would not keep to")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("# tokens\r\nname=a token=\"b c\" keys=x, y* rate=5/s burst=9 snowflake # end\nbare")
	f.Fuzz(func(t *testing.T, text string) {
		tokens, err := Parse(text, Issuing)
		if err != nil {
			return
		}
		guard := NewGuard(tokens, nil)
		for _, token := range tokens {
			caller, err := guard.Check([]byte(token.Secret))
			if err != nil || caller.Name() != token.Name || !tokenName.MatchString(token.Name) || (token.Rate > 0) != (token.Burst > 0) {
				t.Errorf("%+v gave %v", token, err)
			}
		}
	})
}
