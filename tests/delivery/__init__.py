"""Tests of how Stayput is delivered: the chart, Argo CD and kstatus."""
