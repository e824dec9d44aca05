package idtext

import (
	"encoding/base64"
	"encoding/binary"
	"net/url"
	"regexp"
	"strings"
)

// linkPattern ends a link at the marks that separate cells and enclose links.
const linkPattern = `(?i:https?://|discord://|(?:[a-z\d-]+\.)+[a-z]{2,}/)[^ ,;|'<>()\[\]]+`

var (
	wholeLink = regexp.MustCompile(`^` + linkPattern + `$`)
	linkStart = regexp.MustCompile(`^(?i:https?://)`)
)

func isLink(text string) bool { return strings.Contains(text, "/") && wholeLink.MatchString(text) }

// sites are those whose layout is known. The group in path is the ID of the thing linked to.
var sites = []struct {
	layout     string
	host, path *regexp.Regexp
	read       func(string) (Reading, cause)
}{
	// A message's link names its server and its channel first.
	{"discord", hosts(`discord(app)?\.(com|net)`), regexp.MustCompile(`^.*/(\d{15,})(?:[/.]|$)`), readDecimal},
	{"twitter", hosts(`(x|twitter|[fv]xtwitter|fixupx|fixvx)\.com`), regexp.MustCompile(`/(?:status(?:es)?|i/\w+)/(\d{15,})(?:/|$)`), readDecimal},
	{"instagram", hosts(`instagram\.com`), regexp.MustCompile(`/(?:p|reels?|tv)/([A-P][\w-]{10})(?:/|$)`), readShortcode},
	// Mastodon runs on any host.
	{"mastodon", hosts(`.+`), regexp.MustCompile(`^(?:/deck)?/(?:@[^/]+|users/[^/]+/statuses)/(\d{17,18})(?:/|$)`), readDecimal},
}

func hosts(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)(^|\.)` + pattern + `$`) }

func readLink(text string) (Reading, cause) {
	if path, inApp := strings.CutPrefix(text, "discord://"); inApp {
		text = "discord.com/" + path
	}
	if !linkStart.MatchString(text) {
		text = "https://" + text
	}
	link, err := url.Parse(text)
	if err != nil {
		return Reading{}, "is not a valid link"
	}
	for _, site := range sites {
		if !site.host.MatchString(link.Hostname()) {
			continue
		}
		if found := site.path.FindStringSubmatch(link.Path); found != nil {
			r, why := site.read(found[1])
			return Reading{r.ID, Link, site.layout}, why
		}
	}
	// A query often holds a time or a tracking number, so only members named like an ID count.
	places := link.Path + " " + link.Fragment
	for name, values := range link.Query() {
		if strings.HasSuffix(strings.ToLower(name), "id") {
			places += " " + strings.Join(values, " ")
		}
	}
	r, why := onlyLongNumber(places, Link)
	if why == notAnID {
		why = "holds no snowflake ID"
	}
	return r, why
}

// readShortcode reads Instagram's 11 digits of URL-safe base64.
func readShortcode(code string) (Reading, cause) {
	raw, err := base64.RawURLEncoding.DecodeString("A" + code) // 12 digits fill 9 bytes
	if err != nil {
		return Reading{}, notAnID
	}
	return Reading{ID: binary.BigEndian.Uint64(raw[1:])}, ""
}
