// Package playground is the viewer's page with an editor and the lessons, and
// the running of the scripts that are typed there.
package playground
