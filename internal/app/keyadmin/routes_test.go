package keyadmin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/firn/firn/internal/app/config"
)

func openAt(t *testing.T, handler http.HandlerFunc) (*Keys, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address, err := url.Parse(server.URL + "/firn")
	if err != nil {
		t.Fatal(err)
	}
	return openServer(t.Context(), &config.Config{AdminURL: address, AdminToken: "hunter2"})
}

func TestTheTokenFollowsNoRedirect(t *testing.T) {
	_, err := openAt(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/firn/v1/admin/status" || r.Header.Get("Authorization") != "Bearer hunter2" {
			t.Errorf("got a request for %s", r.URL)
			return
		}
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	if err == nil || !strings.Contains(err.Error(), "redirect") {
		t.Errorf("got %v", err)
	}
}

func TestAnotherProgramsReplyIsNotRepeated(t *testing.T) {
	for _, reply := range []struct {
		status int
		body   string
	}{{502, "<p>%s</p>"}, {200, "<p>%s</p>"}, {200, `{"headers":%q}`}, {403, `{"detail":%q}`}} {
		_, err := openAt(t, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(reply.status)
			fmt.Fprintf(w, reply.body, r.Header.Get("Authorization"))
		})
		if err == nil || !strings.Contains(err.Error(), "does not answer as a Firn server") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v gave %v", reply, err)
		}
	}
}

func TestAWriteWithNoAnswerMayHaveHappened(t *testing.T) {
	keys, err := openAt(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, `{"namespace":"default"}`)
	})
	if err != nil {
		t.Fatal(err)
	}
	defer keys.Close()
	if err := keys.Advance(t.Context(), "order", 5); err == nil || !strings.Contains(err.Error(), "may have made the change") {
		t.Errorf("got %v", err)
	}
}
