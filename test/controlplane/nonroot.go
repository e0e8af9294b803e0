package controlplane

import "context"

// InstallNonRootSCC adds an SCC that allows any user but root, to which anyuid can be narrowed.
func (c *ControlPlane) InstallNonRootSCC(ctx context.Context) error {
	return c.ApplyFiles(ctx, Path("test", "controlplane", "fixtures", "nonroot.yaml"))
}
