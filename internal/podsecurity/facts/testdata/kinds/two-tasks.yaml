apiVersion: tekton.dev/v1
kind: Task
metadata: {name: push, namespace: ci}
spec:
  steps:
  - image: example.com/pusher:1
    securityContext:
      readOnlyRootFilesystem: true
      privileged: true
---
apiVersion: tekton.dev/v1
kind: Task
metadata: {name: test, namespace: ci}
spec: {steps: [{image: example.com/tester:1}]}
