from peers.main import main

raise SystemExit(main())
