resources:
- podsecuritypolicysync.yaml
- tlsprofilepolicy.yaml
- usergroupresolution.yaml
