apiVersion: argoproj.io/v1alpha1
kind: CronWorkflow
metadata: {name: nightly, namespace: ci}
spec:
  workflowSpec:
    templates:
    - name: plain
      container: {image: example.com/plain:1}
    - name: build
      container:
        image: example.com/builder:1
        securityContext: {privileged: true}
    volumes:
    - {name: work, emptyDir: {}}
    - {name: socket, hostPath: {path: /run/containerd}}
