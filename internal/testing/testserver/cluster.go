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

	network partition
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
	peers := []string{FreeAddr(), FreeAddr(), FreeAddr()}
	c := new(Cluster)
	var zooKeeperViews [][]string
	var etcdURLs, etcdMembers []string
	if kind == ZooKeeper {
		zooKeeperViews = c.network.linkZooKeeper(t, peers)
	} else {
		etcdURLs = c.network.linkEtcd(t, peers)
		for i, url := range etcdURLs {
			etcdMembers = append(etcdMembers, fmt.Sprintf("n%d=%s", i+1, url))
		}
	}
	for i, peer := range peers {
		node, err := newServer(kind)
		check(err)
		t.Cleanup(node.remove)
		if kind == ZooKeeper {
			check(node.prepareZooKeeper(program, i+1, zooKeeperViews[i]))
		} else {
			node.prepareEtcd(program, fmt.Sprint("n", i+1), "http://"+peer, strings.Join(etcdMembers, ","),
				[]string{"--initial-advertise-peer-urls", etcdURLs[i]})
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
