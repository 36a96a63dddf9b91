from inkshield.cli import main

main()
