# A whole install, for `kubectl apply --server-side -k` or an overlay. `kubectl delete -k` would take the CRDs too,
# and so every policy: `make undeploy` leaves them.
namespace: posture-system
resources:
- namespace.yaml
- ../crd
- ../rbac
- ../manager
images:
- name: posture
  newName: ghcr.io/posture-operator/posture:v0.3.0
