from chrome_agent.fronts.client import main

raise SystemExit(main())
