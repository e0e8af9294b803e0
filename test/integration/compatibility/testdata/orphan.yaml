# A pod whose owner is gone, for explain pod.
apiVersion: v1
kind: Pod
metadata:
  name: orphan
  namespace: posture-system
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: gone, uid: gone, controller: true}]
spec:
  serviceAccountName: posture-operator
  containers: [{name: main, image: example.com/main}]
