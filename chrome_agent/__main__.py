from chrome_agent.fronts.client import main

main()
