# The terminal's own colours, whether it is dark or light.
background: ansi_default
surface: ansi_default
panel: ansi_bright_black
foreground: ansi_default
primary: ansi_cyan
accent: ansi_magenta
success: ansi_green
warning: ansi_yellow
error: ansi_red
