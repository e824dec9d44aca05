package e2e

import (
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/firn/firn/internal/app/server/service"
)

// A kubeObject has the parts of a ConfigMap, a Deployment or a StatefulSet that reach the process.
type kubeObject struct {
	Kind string
	Data map[string]string
	Spec struct {
		Template struct {
			Spec struct {
				GraceSeconds int `yaml:"terminationGracePeriodSeconds"`
				Containers   []kubeContainer
			}
		}
	}
}

type kubeContainer struct {
	Args []string
	Env  []struct {
		Name, Value string
		From        struct {
			Secret struct{ Key string } `yaml:"secretKeyRef"`
			Field  struct {
				Path string `yaml:"fieldPath"`
			} `yaml:"fieldRef"`
		} `yaml:"valueFrom"`
	}
	Startup   kubeProbe `yaml:"startupProbe"`
	Liveness  kubeProbe `yaml:"livenessProbe"`
	Readiness kubeProbe `yaml:"readinessProbe"`
}

type kubeProbe struct {
	Get struct{ Path string } `yaml:"httpGet"`
}

func readKubeObjects(t *testing.T, text string) map[string]kubeObject {
	t.Helper()
	objects := make(map[string]kubeObject)
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var object kubeObject
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return objects
		} else if err != nil {
			t.Fatal(err)
		}
		objects[object.Kind] = object
	}
}

// startPod runs a workload's container, given the values of its secrets and fields.
func startPod(t *testing.T, configMap, workload kubeObject, values map[string]string, more ...string) *server {
	t.Helper()
	// What a pod is given for a Service named firn, unless enableServiceLinks is off.
	env := append(more, "FIRN_SERVICE_HOST=192.0.2.1", "FIRN_SERVICE_PORT=6707", "FIRN_SERVICE_PORT_GRPC=7442",
		"FIRN_PORT=tcp://192.0.2.1:6707", "FIRN_PORT_6707_TCP=tcp://192.0.2.1:6707", "FIRN_PORT_6707_TCP_ADDR=192.0.2.1")
	for name, value := range configMap.Data {
		env = append(env, name+"="+value)
	}
	container := workload.Spec.Template.Spec.Containers[0]
	for _, v := range container.Env {
		env = append(env, v.Name+"="+v.Value+values[v.From.Secret.Key+v.From.Field.Path])
	}
	m := imageMachine(t, env...)
	requireRefusal(m.With("FIRN_NAMESPACE=mistyped"), container.Args, "is not space "+values["space"])
	return m.Start(m.Command(container.Args...)).Await()
}

func TestDeployKubernetes(t *testing.T) {
	t.Parallel()
	objects := readKubeObjects(t, repositoryFile(t, "deploy/kubernetes.yaml"))
	values := map[string]string{"store": "sqlite:" + filepath.Join(t.TempDir(), "firn.db"), "admin-token": "admin-secret", "status.podIP": "2001:db8::7"}
	values["space"] = initSpace(newMachine(t), "--store", values["store"])
	a, b := startPod(t, objects["ConfigMap"], objects["Deployment"], values), startPod(t, objects["ConfigMap"], objects["Deployment"], values)
	requireSeparateIDs(t, a, b)
	requireContains(t, a.Get("/v1/admin/workers", "Authorization: Bearer admin-secret").Body, `"[2001:db8::7]`+strings.TrimPrefix(b.GRPC, "127.0.0.1"))

	pod := objects["Deployment"].Spec.Template.Spec
	container := pod.Containers[0]
	for _, probe := range []kubeProbe{container.Startup, container.Liveness, container.Readiness} {
		if r := a.Get(probe.Get.Path, "Host: 192.0.2.7:6707"); r.Status != http.StatusOK || r.Body != "ok\n" {
			t.Errorf("probe %q: %+v", probe.Get.Path, r)
		}
	}
	drain, err := time.ParseDuration(objects["ConfigMap"].Data["FIRN_DRAIN_DELAY"])
	if err != nil || time.Duration(pod.GraceSeconds)*time.Second < drain+3*service.MaxWait {
		t.Errorf("a grace period of %d s is too short after a drain of %v (error %v)", pod.GraceSeconds, drain, err)
	}
	a.Terminate()
	eventually(t, "the pod is not ready", func() bool { return a.Get(container.Readiness.Get.Path).Status != http.StatusOK })
	requireDistinct(t, a.IDs("/v1/snowflake"))
	if code := a.Wait(); code != 0 {
		t.Errorf("the pod ended with exit code %d", code)
	}
}

func TestDeployStatefulSetOfTheManual(t *testing.T) {
	t.Parallel()
	block := regexp.MustCompile("(?s)```yaml\n(apiVersion: apps/v1\nkind: StatefulSet.*?)```").FindStringSubmatch(repositoryFile(t, "docs/deployment.md"))
	if block == nil {
		t.Fatal("the manual shows no StatefulSet")
	}
	configMap := readKubeObjects(t, repositoryFile(t, "deploy/kubernetes.yaml"))["ConfigMap"]
	for _, c := range []struct{ region, index string }{{"0", "0"}, {"2", "3"}} {
		store := "sqlite:" + filepath.Join(t.TempDir(), "firn.db")
		space := initSpace(newMachine(t), "--store", store, "--region", c.region)
		s := startPod(t, configMap, readKubeObjects(t, block[1])["StatefulSet"], map[string]string{
			"store": store, "space": space, "metadata.labels['apps.kubernetes.io/pod-index']": c.index,
		}, "FIRN_REGION="+c.region)
		requireContains(t, s.Get("/v1/inspect/"+s.IDs("/v1/snowflake")[0].String()).Body, `"region":`+c.region+`,"worker":`+c.index+",")
	}
}
