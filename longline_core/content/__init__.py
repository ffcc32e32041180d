"""Reading what sites send. Nothing here touches the network."""
