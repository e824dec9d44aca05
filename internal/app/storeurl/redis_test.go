package storeurl_test

import (
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
)

func redisSettings(t *testing.T) {
	url := testserver.Start(t, testserver.Redis, "--appendfsync", "everysec", "--requirepass", password).URL(t)
	wantRefusal(t, url+"?allow-lost-writes=true", "NOAUTH")
	wantRefusal(t, as(url, ":"+passwordInURL), "allow-lost-writes=true")
	write(t, open(t, as(url, passwordInURL)+"?allow-lost-writes=true").Store)
}

func redisSentinel(t *testing.T) {
	master := testserver.Start(t, testserver.Redis)
	sentinel := testserver.StartSentinel(t, "ids", master)
	name := write(t, open(t, "redis://"+testserver.FreeAddr()+","+sentinel.Addr+"?sentinel=ids").Store)
	wantKept(t, open(t, "redis://"+master.Addr).Store, name)
}

func redisCluster(t *testing.T) {
	_, busPort, _ := strings.Cut(testserver.FreeAddr(), ":")
	node := testserver.Start(t, testserver.Redis, "--cluster-enabled", "yes", "--cluster-port", busPort, "--cluster-announce-ip", "127.0.0.1")
	redisDo(t, node, "CLUSTER", "ADDSLOTSRANGE", 0, 16383)
	url := "redis://" + testserver.FreeAddr() + "," + node.Addr + "?cluster=true"
	eventually(t, func() error { // until the cluster is up
		_, err := tryOpen(t, url)
		return err
	})
	write(t, open(t, url).Store)
}
