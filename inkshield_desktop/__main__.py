from inkshield_desktop.app import main

main()
