# Good is blue and bad is orange, so no pair differs by red and green alone.
dark: false
background: "#ffffff"
surface: "#f0f0f0"
panel: "#b0b0b0"
foreground: "#1c1c1c"
primary: "#5a3fb0"
accent: "#4d4d4d"
success: "#00609e"
warning: "#756300"
error: "#ad4300"
