"""What a step really was, whatever the wheels said: ordinary, slipping or jolted."""
