package testserver

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// A Cluster is three ZooKeeper or etcd servers that replicate one another.
// Kill and restart its nodes one at a time: a node answers only with a majority.
type Cluster struct {
	Nodes []*Server
}

// StartCluster starts a cluster for this test alone.
func StartCluster(t testing.TB, kind Kind) *Cluster {
	t.Helper()
	if kind != ZooKeeper && kind != Etcd {
		t.Fatalf("there is no recipe for a cluster of %s", kind)
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program := serverProgram(t, kind)
	var peers, members []string
	for id := 1; id <= 3; id++ {
		peer := FreeAddr()
		peers = append(peers, peer)
		if kind == ZooKeeper {
			members = append(members, fmt.Sprintf("server.%d=%s:%s", id, peer, portOf(FreeAddr())))
		} else {
			members = append(members, fmt.Sprintf("n%d=http://%s", id, peer))
		}
	}
	c := new(Cluster)
	for i, peer := range peers {
		node, err := newServer(kind)
		check(err)
		t.Cleanup(node.remove)
		if kind == ZooKeeper {
			check(node.prepareZooKeeper(program, i+1, members))
		} else {
			node.prepareEtcd(program, fmt.Sprint("n", i+1), "http://"+peer, strings.Join(members, ","), nil)
		}
		check(node.launch(node.command))
		c.Nodes = append(c.Nodes, node)
	}
	for _, node := range c.Nodes {
		check(node.await(node.probe))
	}
	return c
}

// URL returns the URL of a new, empty store that names all the nodes.
func (c *Cluster) URL() string {
	var addrs []string
	for _, node := range c.Nodes {
		addrs = append(addrs, node.Addr)
	}
	return pathURL(c.Nodes[0].Kind, strings.Join(addrs, ","))
}

// Leader waits until a node leads and returns it.
func (c *Cluster) Leader(t testing.TB) *Server {
	t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		for _, node := range c.Nodes {
			if node.leads() {
				return node
			}
		}
	}
	t.Fatal("the cluster elected no leader")
	return nil
}
