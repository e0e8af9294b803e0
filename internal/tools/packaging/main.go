// Command packaging derives the OLM bundle, the catalog, the generated parts of the chart, the PrometheusRule and Argo
// CD's health checks from config/. The same input gives the same bytes. `make bundle` runs it at the top of the source
// tree.
package main

import (
	"flag"
	"fmt"
	"os"
)

func main() {
	var r release
	flag.StringVar(&r.version, "version", "", "The release, such as 1.2.3.")
	flag.StringVar(&r.image, "image", "", "The operator's image.")
	flag.StringVar(&r.bundleImage, "bundle-image", "", "The bundle's image.")
	flag.StringVar(&r.catalogImage, "catalog-image", "", "The catalog's image.")
	flag.StringVar(&r.chartRegistry, "chart-registry", "", "Where the chart is pushed, without oci://.")
	flag.Parse()
	if err := run(r); err != nil {
		fmt.Fprintln(os.Stderr, "generator:", err)
		os.Exit(1)
	}
}

// run writes nothing unless it can write everything.
func run(r release) error {
	if err := r.parse(); err != nil {
		return err
	}
	config, err := readSource(r)
	if err != nil {
		return err
	}
	csv, err := newCSV(config, r)
	if err != nil {
		return err
	}
	out := newOutput()
	addBundle(out, config, csv)
	addCatalog(out, config.history, csv, r)
	addChart(out, config, r)
	addMonitoring(out, config)
	addArgoCD(out, config, r)
	out.setField("config/default/kustomization.yaml", "images.[name=posture].newName", r.image)
	return out.write()
}
