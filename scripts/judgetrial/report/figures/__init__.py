"""Figures: laid out in points on a canvas, then painted by matplotlib as SVG, PNG and PDF."""
