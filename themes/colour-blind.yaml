# Good is blue and bad is orange, so no pair differs by red and green alone.
dark: true
background: "#15161a"
surface: "#1e2026"
panel: "#454955"
foreground: "#e8e8e8"
primary: "#c9b8ff"
accent: "#d9d9d9"
success: "#5cb8f0"
warning: "#f2e455"
error: "#f58a3c"
