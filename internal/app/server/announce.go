package server

import (
	"bytes"
	"fmt"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/names"
)

// announce tells the log, and a person at the terminal, where the server is.
func announce(options Options, svc *service.Service, listeners listeners) {
	cfg := options.Config
	var banner, examples bytes.Buffer
	fmt.Fprintf(&banner, "Firn %s is ready.\n", options.Version)
	for _, l := range listeners {
		options.Logger.Info("listening", "protocol", l.id.String(), "address", l.Addr().String(),
			"tls", cfg.Certificate != nil, "token", svc.Token.Required())
		addr := l.dialAddr("127.0.0.1")
		if l.id == service.HTTP {
			addr = httpURL(cfg, addr)
			writeExamples(&examples, cfg, addr)
			if cfg.AdminToken != "" || config.IsLoopback(l.Addr().String()) {
				fmt.Fprintf(&examples, "The dashboard is at %s/\n", addr)
			} else {
				examples.WriteString("The dashboard needs --admin-token, since this listener reaches beyond loopback.\n")
			}
		}
		fmt.Fprintf(&banner, "  %-5s %s\n", l.id, addr)
	}
	if space := svc.Space(); space != "" {
		options.Logger.Info("serving", "space", space, "namespace", cfg.Namespace)
		fmt.Fprintf(&banner, "The ID space is %s.\n", space)
	}
	fmt.Fprintf(options.Stdout, "%s%s\n", &banner, &examples)
}

func httpURL(cfg *config.Config, addr string) string {
	if cfg.Certificate != nil {
		return "https://" + addr
	}
	return "http://" + addr
}

func writeExamples(w *bytes.Buffer, cfg *config.Config, url string) {
	heading, curl, create := "Try:\n", "curl", "firn keys create order"
	if cfg.Token != "" {
		heading, curl = "Try, with the token in FIRN_TOKEN:\n", `curl -H "Authorization: Bearer $FIRN_TOKEN"`
	}
	if cfg.Store != "" || cfg.SegmentStore != "" || cfg.Namespace != names.DefaultNamespace {
		create += ", with this server's store and namespace"
	}
	w.WriteString(heading)
	if cfg.Issues(config.Snowflake) {
		fmt.Fprintf(w, "  %s '%s/v1/snowflake?count=3'\n", curl, url)
	}
	if cfg.Issues(config.Segment) {
		fmt.Fprintf(w, "  %s %s/v1/segment/order    # after: %s\n", curl, url, create)
	}
}
