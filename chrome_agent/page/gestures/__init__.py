"""What each kind of action checks, sends and reads back. The rest is action.py."""
