from ralph_tui.cli.main import main

main()
