"""The widgets of the course. Only this package imports ipywidgets."""
