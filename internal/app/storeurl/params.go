package storeurl

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// params are a URL's parameters. Each is taken by the code that understands
// it, so that what is left is a mistake.
type params []param

type param struct{ name, value string }

func parseParams(query string) (params, error) {
	var all params
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" {
			continue
		}
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, invalid("each parameter must be NAME=VALUE; write an & in a value as %%26")
		}
		value, err := url.PathUnescape(value) // a + stays a +, as passwords and paths need
		if err != nil {
			return nil, invalid("write a %% in a parameter as %%25")
		}
		all = append(all, param{name, value})
	}
	return all, nil
}

// fold makes ssl-mode, ssl_mode and sslMode one word.
func fold(word string) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(word))
}

// take removes the parameters with any of the names and returns the last one's value.
func (p *params) take(names ...string) (value string) {
	*p = slices.DeleteFunc(*p, func(each param) bool {
		match := slices.ContainsFunc(names, func(name string) bool { return fold(name) == fold(each.name) })
		if match {
			value = each.value
		}
		return match
	})
	return value
}

func (p *params) takeBool(name string) (bool, error) {
	value := p.take(name)
	on, err := strconv.ParseBool(value)
	if value != "" && err != nil {
		return false, invalid("parameter %s must be true or false", name)
	}
	return on, nil
}

// A refusal is what to write in place of parameters that Firn cannot honour and must not drop.
type refusal struct{ names, advice string }

func (p params) refuse(refusals []refusal) error {
	for _, each := range p {
		for _, r := range refusals {
			if (params{each}).has(strings.Fields(r.names)...) {
				return invalid("parameter %s: %s", each.name, r.advice)
			}
		}
	}
	return nil
}

// has reports whether any of the names is given, even with no value.
func (p params) has(names ...string) bool {
	rest := slices.Clone(p)
	rest.take(names...)
	return len(rest) < len(p)
}

// refuseRest reports the first parameter that nothing took.
func (p params) refuseRest(known string) error {
	if len(p) > 0 {
		return invalid("unknown parameter %.40q; this store takes %s", p[0].name, known)
	}
	return nil
}

// peek returns what take would, and removes nothing.
func (p params) peek(name string) string {
	clone := slices.Clone(p)
	return clone.take(name)
}
