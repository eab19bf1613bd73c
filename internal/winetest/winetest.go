// Package winetest is imported, for its effect alone, by tests that also run
// under Wine. It does nothing without the build tag wine.
package winetest
