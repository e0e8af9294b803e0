package controlplane

import "context"

// InstallNonRootSCC adds an SCC that allows any user but root, to which anyuid can be narrowed.
func (c *ControlPlane) InstallNonRootSCC(ctx context.Context) error {
	_, err := c.Kubectl(ctx, "apply", "-f", Path("test", "controlplane", "fixtures", "nonroot.yaml"))
	return err
}
