# Replicas with one config: each leases its own worker number from the store.
# It needs a Secret named firn with the keys store, space and admin-token. See docs/deployment.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: firn
data:
  FIRN_HTTP: 0.0.0.0:6707
  FIRN_GRPC: 0.0.0.0:7442
  FIRN_LOG_FORMAT: json
  # Keep serving until every node has taken the pod out of the Service.
  FIRN_DRAIN_DELAY: 5s
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: firn
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  # A new pod reserves only seconds ahead. Let it age before the next old one goes.
  minReadySeconds: 30
  selector:
    matchLabels: {app.kubernetes.io/name: firn}
  template:
    metadata:
      labels: {app.kubernetes.io/name: firn}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "6707"
    spec:
      # The drain delay, 7 s for requests in progress and 5 s to release the workers fit in this.
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: firn}
      containers:
        - name: firn
          image: firn:latest # built from deploy/Dockerfile; put your own image here
          imagePullPolicy: IfNotPresent
          args: [serve]
          envFrom:
            - configMapRef: {name: firn}
          env:
            - name: FIRN_STORE
              valueFrom:
                secretKeyRef: {name: firn, key: store}
            # From `firn store init`. With it a pod refuses an empty or foreign store.
            - name: FIRN_SPACE
              valueFrom:
                secretKeyRef: {name: firn, key: space}
            - name: FIRN_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: firn, key: admin-token}
            - name: FIRN_ADVERTISE
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          ports:
            - {name: http, containerPort: 6707}
            - {name: grpc, containerPort: 7442}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          # Not /readyz: a restart cannot bring the store back, and throws away what was reserved.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 2
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: firn
spec:
  selector: {app.kubernetes.io/name: firn}
  ports:
    - {name: http, port: 6707, targetPort: http}
    - {name: grpc, port: 7442, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: firn
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: firn}
