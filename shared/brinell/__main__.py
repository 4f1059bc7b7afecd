from brinell.cli.main import main

main()
