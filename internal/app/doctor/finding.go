package doctor

import (
	"errors"
	"fmt"
	"strings"

	"github.com/firn/firn"
)

// A Status says how a check came out.
type Status string

// The statuses. Only Failed means that Firn could not run safely.
const (
	OK        Status = "ok"
	Warning   Status = "warning"
	Failed    Status = "failed"
	Unchecked Status = "unchecked"
)

// A Finding is one result of a check. No part of it holds a password or a token.
type Finding struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Subject string `json:"subject,omitempty"` // the store, the key or the listener that it is about
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"` // what to do; there is one unless the status is OK
}

// The names of the checks. Scripts match them, so they never change.
const (
	checkSettings    = "settings"
	checkConnection  = "connection"
	checkRights      = "rights"
	checkDurability  = "durability"
	checkReplicas    = "replicas"
	checkMirror      = "mirror"
	checkSpace       = "space"
	checkClock       = "clock"
	checkLayout      = "layout"
	checkWorkers     = "workers"
	checkKeys        = "keys"
	checkCertificate = "certificate"
	checkListeners   = "listeners"
)

var checks = []string{
	checkSettings, checkConnection, checkRights, checkDurability, checkReplicas, checkMirror, checkSpace,
	checkClock, checkLayout, checkWorkers, checkKeys, checkCertificate, checkListeners,
}

// The fixes of a check that could not be made.
const (
	fixOthersFirst = "put right what failed above, and run firn doctor again"
	fixTryAgain    = "make sure that the store is well, and run firn doctor again"
)

// A reporter adds the findings of one check about one subject.
type reporter struct {
	exam           *exam
	check, subject string

	// doubt says why a result is worth little, so that it must not be shown as passed.
	doubt string

	// dispensable turns failures into warnings, since a server can do without the subject.
	dispensable bool
}

func (e *exam) on(check, subject string) reporter {
	return reporter{exam: e, check: check, subject: subject}
}

func (r reporter) add(status Status, message, fix string) {
	if r.doubt != "" && status != Unchecked {
		message = r.doubt + ": " + message
	}
	switch {
	case status == OK && r.doubt != "":
		status, fix = Unchecked, fixOthersFirst
	case status == Failed && r.dispensable:
		status = Warning
	}
	oneLine := strings.NewReplacer("\n\t", " ", "\n", "; ").Replace // drivers join their errors with line breaks
	r.exam.mu.Lock()
	defer r.exam.mu.Unlock()
	r.exam.findings = append(r.exam.findings, Finding{r.check, status, r.subject, oneLine(message), fix})
}

func (r reporter) ok(format string, args ...any) { r.add(OK, fmt.Sprintf(format, args...), "") }
func (r reporter) warn(message, fix string)      { r.add(Warning, message, fix) }
func (r reporter) fail(message, fix string)      { r.add(Failed, message, fix) }
func (r reporter) unchecked(message, fix string) { r.add(Unchecked, message, fix) }

// refuse reports an error that would stop a server, as the server words it.
func (r reporter) refuse(err error) {
	if errors.Is(err, firn.ErrUnavailable) {
		r.fail(withoutKind(err), fixTryAgain)
		return
	}
	r.fail(splitAdvice(withoutKind(err), "check the settings, and the store that they name"))
}

// withoutKind leaves out the words with which every error of a kind begins.
func withoutKind(err error) string {
	text := err.Error()
	for _, kind := range []error{firn.ErrMismatch, firn.ErrInvalid, firn.ErrUnavailable, firn.ErrWorkerTaken, firn.ErrExhausted, firn.ErrClock} {
		if errors.Is(err, kind) {
			text = strings.Replace(text, kind.Error()+": ", "", 1)
		}
	}
	return text
}

// splitAdvice takes apart a message of Firn's, which says what to do after a semicolon, if at all.
func splitAdvice(text, otherwise string) (message, fix string) {
	quoted := false // a key's name may have a semicolon too
	for i := 0; i < len(text); i++ {
		switch {
		case quoted && text[i] == '\\':
			i++
		case text[i] == '"':
			quoted = !quoted
		case !quoted && strings.HasPrefix(text[i:], "; "):
			return text[:i], text[i+len("; "):]
		}
	}
	return text, otherwise
}

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
