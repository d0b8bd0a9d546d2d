package service

import (
	"fmt"
	"net"
)

// Client is one connection to a Service. It makes one call at a time.
type Client struct{ conn *net.TCPConn }

// Dial connects to the Service that listens on a port of 127.0.0.1.
func Dial(port int) (*Client, error) {
	conn, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return nil, fmt.Errorf("connecting to the lab's service: %w", err)
	}
	return &Client{conn}, nil
}

// Call returns once the Service has answered.
func (c *Client) Call() error {
	call := []byte{1}
	_, err := c.conn.Write(call)
	if err == nil {
		_, err = c.conn.Read(call)
	}
	if err != nil {
		return fmt.Errorf("calling the lab's service: %w", err)
	}
	return nil
}

// Close hangs up.
func (c *Client) Close() { _ = c.conn.Close() }
