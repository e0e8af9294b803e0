resources:
- bases/posture-operator.io_podsecuritypolicysyncs.yaml
- bases/posture-operator.io_tlsprofilepolicies.yaml
- bases/posture-operator.io_usergroupresolutions.yaml
