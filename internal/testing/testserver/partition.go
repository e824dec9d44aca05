package testserver

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"testing"
)

// A partition is the network between a cluster's nodes.
type partition struct {
	cuts [3][]func() // for each node, what cuts its links
}

// CutOff parts a node from the others for good. Its clients still reach it.
func (c *Cluster) CutOff(node *Server) {
	for _, cut := range c.network.cuts[slices.Index(c.Nodes, node)] {
		cut()
	}
}

// linkZooKeeper returns each node's lines of zoo.cfg, which lead to the others through proxies.
// Elections pass directly, but a node that is cut off can neither lead nor follow.
func (p *partition) linkZooKeeper(t testing.TB, peers []string) (views [][]string) {
	views = make([][]string, len(peers))
	for to, peer := range peers {
		election := portOf(FreeAddr())
		for from := range peers {
			addr := peer
			if from != to {
				link := NewProxy(t, peer)
				addr = link.Addr
				p.cuts[from] = append(p.cuts[from], link.Blackhole)
				p.cuts[to] = append(p.cuts[to], link.Blackhole)
			}
			views[from] = append(views[from], fmt.Sprintf("server.%d=%s:%s", to+1, addr, election))
		}
	}
	return views
}

// linkEtcd returns the URL of a proxy to each node. All nodes must know one by
// the same URL, so the proxy tells senders apart by a header.
func (p *partition) linkEtcd(t testing.TB, peers []string) (urls []string) {
	var proxies []*httptest.Server
	linked := make(map[string]context.Context) // by a node's URL; ends when it is cut off
	for node := range peers {
		proxy := httptest.NewUnstartedServer(nil)
		ctx, cut := context.WithCancel(context.Background())
		t.Cleanup(proxy.Close)
		t.Cleanup(cut)
		proxies, urls = append(proxies, proxy), append(urls, "http://"+proxy.Listener.Addr().String())
		linked[urls[node]], p.cuts[node] = ctx, []func(){cut}
	}
	for node, proxy := range proxies {
		forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: peers[node]})
		forward.FlushInterval, forward.ErrorLog = -1, log.New(io.Discard, "", 0)
		proxy.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx, drop := context.WithCancel(linked[urls[node]])
			defer drop()
			defer context.AfterFunc(r.Context(), drop)()
			if sender, ok := linked[r.Header.Get("X-PeerURLs")]; ok {
				if sender.Err() != nil {
					drop()
				}
				defer context.AfterFunc(sender, drop)()
			}
			forward.ServeHTTP(w, r.WithContext(ctx))
		})
		proxy.Start()
	}
	return urls
}
