from factpipe.cli import main

main()
